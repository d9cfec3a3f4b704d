# PyTorch, for the speed peer. disttrain itself needs no Python.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - pytorch=2.13.*=cpu_mkl*
  - torchvision
  - mimalloc
  - gxx_linux-64=14 # for torch.compile
