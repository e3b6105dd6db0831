# 16 MiB in TFRecord files, read by tf.data as in DLIO's resnet50 workloads. To measure a file
# system, raise num_files_train until the data is several times the memory of the nodes.
model: small_tensorflow
framework: tensorflow

workflow:
  generate_data: true
  train: true

dataset:
  data_folder: data/small_tensorflow
  format: tfrecord
  num_files_train: 64
  num_samples_per_file: 4
  record_length: 65536  # bytes

reader:
  data_loader: tensorflow
  batch_size: 4
  read_threads: 1

train:
  epochs: 2
  computation_time: 0.01  # seconds of sleep for each batch, in place of a GPU's work
