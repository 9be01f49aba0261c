"""A package to install with no network."""

import zipfile


def tiny_wheel(folder):
    with zipfile.ZipFile(folder / "tinypkg-1.2-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tinypkg.py", "ANSWER = 42")
        wheel.writestr(
            "tinypkg-1.2.dist-info/METADATA",
            "Metadata-Version: 2.1\nName: tinypkg\nVersion: 1.2\nRequires-Dist: numpy\n",
        )
        wheel.writestr(
            "tinypkg-1.2.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        wheel.writestr("tinypkg-1.2.dist-info/RECORD", "")
