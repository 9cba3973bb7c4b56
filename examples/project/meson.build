# An ordinary Meson project. Put a link named nvcc, pointing at cudac, early on PATH.
# If ccache is installed, also set CUDACXX=nvcc, or Meson puts ccache in front.
project('scale', 'cuda')

executable('scale', 'main.cu', 'scale.cu')
