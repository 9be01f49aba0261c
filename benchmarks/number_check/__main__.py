import sys

from . import score, slips

for name in [name for name in sys.argv[1:] if name != "--show"] or (
    "tuning",
    "held_out",
    "long_tuning",
    "long_held_out",
):
    for arithmetic in (False, True):
        result = score(name, arithmetic=arithmetic)
        alarms, misses = len(result.false_alarms), len(result.misses)
        missed, tried = slips(name, arithmetic=arithmetic)
        print(
            f"{name}, {'with arithmetic' if arithmetic else 'by look-up alone'}: {result.answers} answers; "
            f"false alarms {alarms} of {result.sound} ({alarms / result.sound:.1%}); "
            f"misses {misses} of {result.unsound} ({misses / result.unsound:.1%})"
            + (f"; slips missed {missed} of {tried} ({missed / tried:.1%})" if tried else "")
        )
    if name.endswith("tuning") and "--show" in sys.argv:
        print(*(f"  false alarm: {text}" for text in result.false_alarms), sep="\n")
        print(*(f"  miss: {text}" for text in result.misses), sep="\n")
