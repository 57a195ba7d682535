"""CycleGAN (Zhu et al. 2017) on TensorFlow 2 and Keras 3, for this blog."""
