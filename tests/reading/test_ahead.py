from concurrent.futures import ThreadPoolExecutor

import pytest

from isotok.reading.ahead import in_pool


@pytest.mark.parametrize(("last", "message"), [("2", "cut off"), ("x", "invalid literal")])
def test_faults_come_in_the_order_of_the_input(last, message):
    def items():
        yield from ("1", last)
        raise ValueError("cut off")

    with ThreadPoolExecutor(2) as pool:
        results = in_pool(pool, lambda: 9, int, items())
        assert next(results) == 1
        with pytest.raises(ValueError, match=message):
            list(results)
