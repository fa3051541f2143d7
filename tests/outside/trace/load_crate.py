"""Loads a bundle with the rocrate package, and prints its files and the licensed data that it lists."""

import json
import sys

from rocrate.rocrate import ROCrate

crate = ROCrate(sys.argv[1])
files = [entity for entity in crate.data_entities if "contentSize" in entity]
for entity in files:
    assert entity.source.stat().st_size == int(entity["contentSize"]), entity.id
licensed = [entity for entity in crate.get_entities() if "conditionsOfAccess" in entity]
listed = {entity["name"]: entity["identifier"] for entity in licensed}
print(json.dumps({"files": [entity.id for entity in files], "licensed": listed}))
