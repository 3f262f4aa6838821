# FORWARDER
from foldwise.data.build import load_file as load_file
