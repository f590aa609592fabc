from . import datasets as datasets
from . import io as io
from . import metrics as metrics
from . import orders as orders
from . import simulate as simulate
from .ask import ask_pairs as ask_pairs
from .circuits import find_circuit as find_circuit
from .discovery.notears import NOTEARS as NOTEARS
from .discovery.order_search import OrderSearch as OrderSearch
from .discovery.pc import PC as PC
from .effects import analyse_effect as analyse_effect
from .effects import estimate_effect as estimate_effect
from .errors import CausalOrderError as CausalOrderError
from .errors import InputError as InputError
from .errors import ModelError as ModelError
from .evaluate import evaluate_model as evaluate_model
from .graph import CausalGraph as CausalGraph
from .graph import Edge as Edge
from .hybrid import OrderedPC as OrderedPC
from .knowledge import Knowledge as Knowledge
from .orders import optimal_orders as optimal_orders
from .orders import plausible_orders as plausible_orders
from .scores import PairScores as PairScores
from .study import run_study as run_study
from .variables import Variables as Variables

__version__: str
