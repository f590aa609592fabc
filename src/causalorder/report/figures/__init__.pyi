from . import baselines as baselines
from . import circuit_grid as circuit_grid
from . import dose_response as dose_response
from . import forest as forest
from . import heat_map as heat_map
from . import network as network
from . import places as places
from . import sheet as sheet
