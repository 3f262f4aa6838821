# FORWARDER
from foldwise.data.build import from_arrays as from_arrays
from foldwise.data.build import from_frame as from_frame
