project(
  'skw2v', 'c',
  meson_version: '>=1.3',
  default_options: ['buildtype=release', 'c_std=gnu11'],
)

py = import('python').find_installation(pure: false)
cython = find_program('cython')
cc = meson.get_compiler('c')
if cc.get_id() not in ['gcc', 'clang', 'clang-cl']
  error(
    'skw2v needs GCC or Clang: its kernels use their vector extensions.',
    'On Windows, put the gcc of MinGW-w64 on the PATH, and set CC=gcc.',
  )
endif

# Fused multiply-adds are written out in simd.h, so the compiler must add none of its own:
# a loop and its remainder would round differently.
prefix = cc.get_id() == 'clang-cl' ? '/clang:' : ''
c_args = [prefix + '-ffp-contract=off', prefix + '-fno-math-errno']
link_args = []
mingw = host_machine.system() == 'windows' and cc.get_id() != 'clang-cl'
if mingw
  # The wheel must need none of the compiler's DLLs.
  add_project_link_arguments('-static', language: 'c')
endif
if get_option('checked')
  link_args += ['-fsanitize=address,undefined,float-cast-overflow']
  c_args += link_args + ['-fno-sanitize-recover=all', '-fno-omit-frame-pointer', '-g1']
endif
if host_machine.cpu_family() == 'aarch64' and cc.get_id() == 'gcc'
  # Scheduling before registers are allocated moves loads so far up that the long loops spill.
  c_args += ['-fno-schedule-insns']
endif
instruction_sets = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  avx2 = ['-mavx2', '-mfma', '-mprfchw']
  if mingw and cc.get_id() == 'gcc'
    # GCC aligns the stack to only 16 bytes there, but spills wider vectors as if it were aligned.
    avx2 += ['-Wa,-muse-unaligned-vector-move']
  endif
  # The kernels use no BW instruction, but Clang 14 crashes without it.
  avx512 = avx2 + ['-mavx512f', '-mavx512dq', '-mavx512vl', '-mavx512bw']
  instruction_sets += {'avx2': avx2, 'avx512': avx512}
endif

subdir('skw2v')  # lists the compiled modules

# All other files are installed as they are, but for any bytecode that an editable install left.
find_bytecode = 'import glob; print(*glob.glob("**/__pycache__", root_dir="skw2v", recursive=True))'
install_subdir(
  'skw2v',
  install_dir: py.get_install_dir(),
  exclude_directories: run_command(py, '-c', find_bytecode, check: true).stdout().split(),
  exclude_files: 'meson.build',
)

modules = []
foreach source : compiled
  modules += [[source, '', []]]
endforeach
foreach source : kernels + wide_kernels
  foreach name, flags : instruction_sets
    if name != 'avx512' or source in wide_kernels
      modules += [[source, '_' + name, flags]]
    endif
  endforeach
endforeach

fs = import('fs')
checked = get_option('checked') ? 'True' : 'False'
directives = ','.join(
  'language_level=3', 'cdivision=True', 'wraparound=False', 'initializedcheck=False',
  'boundscheck=' + checked, 'freethreading_compatible=True',
)

# Typed memoryviews are most of a small module's code, so all modules share one copy.
py.extension_module(
  '_memoryviews',
  custom_target(
    output: '_memoryviews.c',
    command: [cython, '-3', '-X', 'freethreading_compatible=True', '--generate-shared=@OUTPUT@'],
  ),
  install: true,
  subdir: 'skw2v/_runtime',
  override_options: ['optimization=1'],
)

foreach module : modules
  source = 'skw2v' / module[0]
  folder = fs.as_posix(fs.parent(source))
  name = fs.stem(source) + module[1]
  generated = custom_target(
    input: source,
    output: name + '.c',
    depfile: name + '.c.dep',
    command: [
      cython, '--depfile', '-X', directives, '-I', meson.project_source_root(),
      '--shared=skw2v._runtime._memoryviews',
      '--module-name', folder.replace('/', '.') + '.' + name,
      '@INPUT@', '-o', '@OUTPUT@',
    ],
  )
  py.extension_module(
    name, generated,
    c_args: c_args + module[2],
    link_args: link_args,
    include_directories: [folder, 'skw2v/_runtime'],
    dependencies: cc.find_library('m', required: false),
    install: true,
    subdir: folder,
  )
endforeach
