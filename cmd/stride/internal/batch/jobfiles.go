package batch

import (
	"fmt"
	"os"
	"slices"

	"github.com/stride-go/stride/cmd/stride/internal/template"
)

// jobFiles gives each job a path for its output that no other has, in this run or in the log.
type jobFiles struct {
	plan   *plan
	owners map[string]string // by path: the item's place
	inUse  []os.FileInfo
}

func newJobFiles(p *plan) *jobFiles {
	return &jobFiles{plan: p, owners: map[string]string{}, inUse: p.inUse()}
}

// inUse returns the files that output must not replace: the lists and the log.
func (p *plan) inUse() []os.FileInfo {
	infos := slices.Clone(p.input.infos)
	if info, err := os.Stat(p.Log); err == nil {
		infos = append(infos, info)
	}
	return infos
}

func checkNotInUse(path string, inUse []os.FileInfo) error {
	info, err := os.Stat(path)
	if err == nil && info.Mode().IsRegular() && slices.ContainsFunc(inUse, func(used os.FileInfo) bool { return os.SameFile(info, used) }) {
		return fmt.Errorf("-o would overwrite %q, which is the input or the job log", path)
	}
	return nil
}

func (f *jobFiles) claim(file template.File, j *job) (string, error) {
	path, err := file.Expand(&j.first, j.seq)
	if err != nil {
		return "", err
	}
	if owner, taken := f.owners[path]; taken {
		return "", fmt.Errorf("-o gives %q, as it does for %s", path, owner)
	}
	if f.plan.done.Files[path] {
		return "", fmt.Errorf("-o gives %q, as it did for an item in the job log", path)
	}
	f.owners[path] = j.first.Place()
	return path, checkNotInUse(path, f.inUse)
}
