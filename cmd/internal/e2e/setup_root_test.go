//go:build unix

package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"earshot/cmd/internal/testenv"
)

func TestContractRootLeavesEverythingToTheUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give files away")
	}
	const user, group = 1234, 5678
	forEachCLI(t, func(t *testing.T, e *testenv.Env, _ string) {
		inHome := func(visit func(path string)) {
			testenv.Must(t, filepath.WalkDir(e.Home, func(path string, _ fs.DirEntry, err error) error {
				visit(path)
				return err
			}))
		}
		for range 2 { // an empty home, then one with settings
			inHome(func(path string) { testenv.Must(t, os.Chown(path, user, group)) })
			e.Run("setup")
			inHome(func(path string) {
				if owner := statOf(t, path).Sys().(*syscall.Stat_t); owner.Uid != user || owner.Gid != group {
					t.Errorf("%s belongs to %d:%d", path, owner.Uid, owner.Gid)
				}
			})
			e.Run("setup", "--remove")
			putUsersFiles(t, e)
		}
	})
}
