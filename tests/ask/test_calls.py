"""What a custom back end may hand over."""

import pytest

from causalorder import InputError
from causalorder.ask.calls import Reply


def test_none_is_an_empty_reply_and_other_values_are_refused():
    assert Reply(None, thinking=None) == Reply("")
    with pytest.raises(InputError, match="as a string"):
        Reply({"content": "Yes"})
