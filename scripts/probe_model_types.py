"""Write what `EmbeddingInputs` must know of the config classes of the installed `transformers`.

Run it from the repository root when the pinned version changes. A test checks the result.
"""

import json
from pathlib import Path

from sentence_transformers.base.modality import KNOWN_MODEL_TYPES_MESSAGE_FORMATS
from transformers.models.auto.configuration_auto import CONFIG_MAPPING, CONFIG_MAPPING_NAMES
from transformers.models.auto.processing_auto import PROCESSOR_MAPPING_NAMES

TARGET = Path(__file__).parents[1] / "src/isotok/embedding/model_types.json"
POSITIONS = "max_position_embeddings"


def probe():
    classes = {name: CONFIG_MAPPING[name] for name in sorted(CONFIG_MAPPING_NAMES)}
    keys = {name: cls.attribute_map.get(POSITIONS, POSITIONS) for name, cls in classes.items()}
    defaults = {
        name: getattr(cls, keys[name], getattr(cls, POSITIONS, None))
        for name, cls in classes.items()
    }
    return {
        "version": 1,
        "position_keys": {name: key for name, key in keys.items() if key != POSITIONS},
        "positions": {name: count for name, count in defaults.items() if type(count) is int},
        "processors": sorted(PROCESSOR_MAPPING_NAMES),
        "message_formats": KNOWN_MODEL_TYPES_MESSAGE_FORMATS,
    }


if __name__ == "__main__":
    rows = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in probe().items())
    TARGET.write_text("{\n" + ",\n".join(rows) + "\n}\n", encoding="utf-8")
