from pathlib import Path

from ..speed.measuring import workspace
from . import judge

with workspace() as hub:
    for path in sorted(Path(__file__).parent.glob("*.cells")):
        verdicts = judge(hub.desk().new_session(), path)
        sound, faulty = ([one for one in verdicts if one.faulty is kind] for kind in (False, True))
        alarms, misses = [one for one in sound if one.warned], [one for one in faulty if not one.warned]
        print(
            f"{path.stem}: warned of {len(alarms)} of {len(sound)} sound cells, and gave "
            f"{sum(one.noted and not one.warned for one in sound)} more a plain note. Did not warn of "
            f"{len(misses)} of {len(faulty)} faulty ones, of which {sum(one.noted for one in misses)} had a plain note."
        )
        for one in (*alarms, *misses):
            print(" ", one.label)
