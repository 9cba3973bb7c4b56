# An ordinary Meson project:  meson setup build --native-file cudac-native.ini
project('scale', 'cuda')

executable('scale', 'main.cu', 'scale.cu')
