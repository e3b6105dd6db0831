# 16 MiB in NPZ files, read by PyTorch's DataLoader. It shows that DLIO works. To measure a file
# system, raise num_files_train until the data is several times the memory of the nodes.
model: small_pytorch
framework: pytorch

workflow:
  generate_data: true
  train: true

dataset:
  data_folder: data/small_pytorch
  format: npz
  num_files_train: 256
  num_samples_per_file: 1
  record_length: 65536  # bytes

reader:
  data_loader: pytorch
  batch_size: 4
  read_threads: 1

train:
  epochs: 2
  computation_time: 0.01  # seconds of sleep for each batch, in place of a GPU's work
