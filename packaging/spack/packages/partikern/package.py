"""Partikern for Spack, from the checkout that holds this file. It has not been run; see docs/sites.md."""

from pathlib import Path

from spack.package import depends_on, variant, version

try:
    from spack_repo.builtin.build_systems.cmake import CMakePackage
except ImportError:  # before Spack 1.0
    from spack.package import CMakePackage

TARGETS = (
    "cpu",
    "cuda-volta",
    "cuda-ampere",
    "cuda-hopper",
    "hip-gfx90a",
    "hip-gfx942",
    "openmp-host",
    "openmp-nvptx",
    "openmp-amdgcn",
    "level-zero",
)
OPTIONAL_LIBRARIES = ("ucx", "pmix", "hwloc", "zfp", "snappy", "brotli", "simgrid")


class Partikern(CMakePackage):
    """Trains and runs MLPF, the machine-learned particle flow, on CPUs and GPUs."""

    git = Path(__file__).resolve().parents[4].as_uri()

    version("main", branch="main")

    # Spack keeps the name `target` for the processor. Arm and POWER need no value of their own.
    variant("preset", default="cpu", values=TARGETS, multi=False, description="The accelerator to build for")
    variant("mpi", default=True, description="Carry collectives over the site's MPI")
    variant("hdf5", default=True, description="Read jets from HDF5 files")
    for library in OPTIONAL_LIBRARIES:
        variant(library, default=True, description=f"Use {library}")
        depends_on(library, when=f"+{library}")

    depends_on("c", type="build")
    depends_on("libarchive")
    depends_on("libxml2")
    depends_on("cmake@3.21:", type="build")
    depends_on("zstd")
    depends_on("jansson")
    depends_on("zlib-api")
    depends_on("hdf5@1.10:", when="+hdf5")
    depends_on("mpi", when="+mpi")

    depends_on("cuda@12:12.9", when="preset=cuda-volta", type="build")
    for preset in "cuda-ampere", "cuda-hopper", "openmp-nvptx":
        depends_on("cuda@12:", when=f"preset={preset}", type="build")
    for preset in "hip-gfx90a", "hip-gfx942":
        depends_on("llvm-amdgpu@6:", when=f"preset={preset}", type="build")
        depends_on("hip@6:", when=f"preset={preset}", type="run")
    for preset in "openmp-host", "openmp-nvptx", "openmp-amdgcn":
        depends_on("llvm@19: +clang +lld +libomptarget", when=f"preset={preset}")
    depends_on("intel-oneapi-compilers", when="preset=level-zero", type="build")
    depends_on("oneapi-level-zero", when="preset=level-zero")

    def cmake_args(self) -> list[str]:
        return [
            self.define_from_variant("PTK_PRESET", "preset"),
            self.define("PTK_TESTS", False),
            *(self.define_from_variant(f"PTK_WITH_{name.upper()}", name) for name in OPTIONAL_LIBRARIES),
        ]
