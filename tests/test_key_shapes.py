import os

from services.key_shapes import without_keys


def test_an_error_loses_its_secrets_and_keeps_ordinary_settings():
    os.environ.update(
        PGPASSWORD="hunter2", SERVICE_KEY_2="second-one", MAX_TOKENS="100000", KEYBOARD="english"
    )
    text = "hunter2 second-one given-key sk-pro****1234 ?key=abcdefgh12, 100000 rows in english"
    assert without_keys(text, "given-key") == "[key] [key] [key] [key] ?key=[key], 100000 rows in english"


def test_an_error_loses_a_secret_whose_name_goes_on():
    os.environ.update(PASSWORD_PROD="hunter3", SECRET_KEY_BASE="a-base-value", API_KEYS="one,another")
    assert without_keys("hunter3 a-base-value one,another") == "[key] [key] [key]"
