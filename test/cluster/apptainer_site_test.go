//go:build cluster

package cluster

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"benchctl/test/harness"
)

// oneAPIDefinition lays out Intel MPI and OSU as the manual's definition does, on top of the lab's image.
// This OSU was built for MVAPICH, whose interface Intel MPI shares.
const oneAPIDefinition = `Bootstrap: docker
From: $IMAGE

%files
    $INTEL/lib/libmpi.so.12.0.0 /opt/intel/oneapi/lib/libmpi.so.12
    $INTEL/lib/libfabric.so.1 /opt/intel/oneapi/lib/
    $INTEL/lib/lib*-fi.so /opt/intel/oneapi/lib/
    $INTEL/opt/mpi/etc /opt/intel/oneapi/opt/mpi/etc
    setvars.sh /opt/intel/oneapi/setvars.sh
    $OSU/one-sided/osu_get_bw /opt/osu/libexec/osu-micro-benchmarks/mpi/one-sided/osu_get_bw
%setup
    mkdir -p "$APPTAINER_ROOTFS"/opt/osu/lib
    ln -s /opt/intel/oneapi/lib/libmpi.so.12 "$APPTAINER_ROOTFS"/opt/osu/lib/libmpi.so.0
%environment
    export OSU_MPI_DIR=/opt/osu/libexec/osu-micro-benchmarks/mpi
`

const setvars = `export I_MPI_ROOT=/opt/intel/oneapi
export LD_LIBRARY_PATH=$I_MPI_ROOT/lib FI_PROVIDER_PATH=$I_MPI_ROOT/lib
`

// testApptainerSite follows docs/site-slurm-apptainer.md as an ordinary user.
func testApptainerSite(t *testing.T, registry *registry) {
	u := newUser(t).asApptainerUser()
	// The nodes need no MPI of their own.
	u.Shell = u.With("PATH=" + strings.ReplaceAll(u.Get("PATH"), harness.Software("mvapich")+"/bin:", ""))

	t.Run("one command", func(t *testing.T) {
		u := user{u.Shell, t}
		c := u.mainJob("--stack", "mvapich", "--image", "docker://"+registry.image)
		if !strings.Contains(c.Image, " sha256:") {
			t.Errorf("the image's digest is not recorded: %q", c.Image)
		}
	})

	t.Run("settings", func(t *testing.T) {
		u := user{u.With("BENCHCTL_STORE="), t}
		shared := u.Dir + "/nobody"
		u.buildOneAPIImage(shared+"/images/osu-oneapi.sif", registry)
		u.write(".config/benchctl/config.yaml", strings.ReplaceAll(settingsInTheManual(t), "/shared", shared))
		c := u.mainJob()
		if c.Stack != "oneapi" || !strings.HasPrefix(c.Image, shared+"/images/osu-oneapi.sif sha256:") {
			t.Errorf("it ran on %s in %q", c.Stack, c.Image)
		}
	})
}

func (u user) buildOneAPIImage(file string, registry *registry) {
	u.write("setvars.sh", setvars)
	places := strings.NewReplacer("$IMAGE", registry.image, "$INTEL", harness.Software("impi"), "$OSU", osuDir())
	u.write("oneapi.def", places.Replace(oneAPIDefinition))
	u.must("mkdir", "-p", filepath.Dir(file))
	u.must("apptainer", "build", "--disable-cache", file, "oneapi.def")
}

func settingsInTheManual(t *testing.T) string {
	page, err := os.ReadFile(harness.Root() + "/docs/site-slurm-apptainer.md")
	if err != nil {
		t.Fatal(err)
	}
	block := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(page)
	if block == nil {
		t.Fatal("the page shows no settings")
	}
	return string(block[1])
}
