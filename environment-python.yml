# The peers that benchmarks and checks compare with. disttrain itself needs no Python.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - pytorch=2.13.*=cpu_mkl*
  - torchvision
  - mimalloc
  - pandas
  - safetensors
  - onnx
  - onnxruntime
  - tensorboard
  - jsonschema
  - gxx_linux-64=14 # for torch.compile
