package job

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"
)

// Load parses job files, and the *.hcl files in and below directories, hidden ones aside.
// Its error is like Parse's, and covers all the files.
func Load(paths ...string) ([]Spec, error) {
	found := finder{seen: map[string]bool{}}
	for _, path := range paths {
		found.add(path, true)
	}
	parts := make([][]parsed, len(found.files))
	inParallel(len(parts), func(i int) {
		if src, err := readFile(found.files[i]); err != nil {
			parts[i] = unreadable(found.files[i], err)
		} else {
			parts[i] = parseFile(found.files[i], src)
		}
	})
	return collect(append(found.failures, slices.Concat(parts...)...))
}

func unreadable(path string, err error) []parsed {
	return failure(path, hcl.InitialPos, "Cannot read jobs", err)
}

// finder lists job files. It follows links, and visits nothing twice.
type finder struct {
	files    []string
	failures []parsed
	seen     map[string]bool // by resolved path
}

// add takes a directory, and anything else if it is wanted. Reading that will report its faults.
func (f *finder) add(path string, wanted bool) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		f.addDirectory(path, resolved(path))
	} else if wanted {
		f.addFile(path, resolved(path))
	}
}

func (f *finder) addFile(path, target string) {
	if !f.seen[target] {
		f.seen[target], f.files = true, append(f.files, path)
	}
}

func (f *finder) addDirectory(dir, target string) {
	if f.seen[target] {
		return
	}
	f.seen[target] = true
	entries, err := os.ReadDir(dir)
	if err != nil {
		f.failures = append(f.failures, unreadable(dir, err)...)
	}
	for _, entry := range entries {
		name := entry.Name()
		switch path, isHCL := filepath.Join(dir, name), strings.EqualFold(filepath.Ext(name), ".hcl"); {
		case name[0] == '.':
		case !entry.Type().IsRegular():
			f.add(path, isHCL || entry.IsDir())
		case isHCL:
			f.addFile(path, filepath.Join(target, name))
		}
	}
}

// resolved returns an absolute path without links, as far as there is one: a pipe has none.
func resolved(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// readFile stops just past the size that parseFile refuses.
func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxFileBytes+1))
}

// inParallel calls do for each number below n, on all cores.
func inParallel(n int, do func(int)) {
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)); i <= n; i = int(next.Add(1)) {
			do(i - 1)
		}
	}
	var others sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
}
