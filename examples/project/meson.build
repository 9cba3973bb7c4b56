# An ordinary Meson project. Put a link named nvcc, pointing at cudac, early on PATH.
project('scale', 'cuda')

executable('scale', 'main.cu', 'scale.cu')
