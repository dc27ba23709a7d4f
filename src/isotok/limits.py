"""The most that isotok accepts, each well above real files. Past these it refuses at once."""

FILE_BYTES = 256 * 2**20
JSON_VALUES = 20_000_000  # counted as commas and opening brackets, before parsing
NESTING = 64  # lists and objects inside one another
PIPELINE_VALUES = 20_000  # in a tokenizer.json, apart from vocabulary, merges and added tokens

LARGEST_ID = 2**24 - 2  # ids take 24 bits in the kernel, and the last value stands for none
VOCABULARY = 2**22
MERGES = 2**23
ADDED_TOKENS = 2**20
TOKEN_CHARACTERS = 2**14
PATTERN_CHARACTERS = 100_000
CHARSMAP_BYTES = 2**23
GROWTH = 2**18  # characters that a file's steps may make of one; see `spec.growth`

PADDED_LENGTH = 2**24

PROBLEMS = 1000  # reported for one file
