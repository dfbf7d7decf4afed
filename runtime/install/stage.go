package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"dsh.local/runtime/loader/profile"
)

const (
	// stageDir is in the profile, so that a rename reaches node_modules.
	stageDir = ".dsh-staging"

	// commitTime is how long [Recover] gives a live install to finish its renames.
	commitTime = 2 * time.Second
)

// stage is the right to change a profile, and a folder in which to prepare the change.
type stage struct {
	journal
	lock *flock.Flock
	used int
}

// openStage waits for its turn, and takes back whatever a killed install had done.
func openStage(ctx context.Context, p *profile.Profile, waiting func()) (*stage, error) {
	// The lock is outside the profile, which may be made or removed under it.
	locks := filepath.Join(profile.NativeDir(p.Home), "locks")
	if err := os.MkdirAll(locks, 0o755); err != nil {
		return nil, err
	}
	s := &stage{journal: newJournal(p), lock: flock.New(filepath.Join(locks, p.Name+".lock"))}
	locked, err := s.lock.TryLock()
	if err == nil && !locked {
		waiting()
		_, err = s.lock.TryLockContext(ctx, 10*time.Millisecond)
	}
	if err == nil {
		if err = newJournal(p).recover(); err != nil {
			err = fmt.Errorf("cannot take back an interrupted install: %w; to go on as things are, delete %s", err, s.dir)
		}
	}
	if err == nil {
		err = errors.Join(os.RemoveAll(s.dir), os.MkdirAll(s.dir, 0o755))
	}
	if err != nil {
		return nil, errors.Join(err, s.lock.Close())
	}
	return s, nil
}

// Recover gives each profile the plugins that it had before an install that was
// killed halfway. Whoever reads a profile calls it first; it costs one stat each.
func Recover(profiles ...*profile.Profile) error {
	for _, p := range profiles {
		if !newJournal(p).unfinished() {
			continue
		}
		ctx, cancel := context.WithTimeout(context.Background(), commitTime)
		s, err := openStage(ctx, p, func() {})
		cancel()
		if err == nil {
			s.close()
		} else if !errors.Is(err, context.DeadlineExceeded) {
			return err
		}
	}
	return nil
}

func (s *stage) close() {
	if !s.unfinished() { // or else it holds what an undo that failed still has to put back
		_ = os.RemoveAll(s.dir)          // or else the next install does
		removeEmpty(filepath.Dir(s.dir)) // the profile was never made
	}
	_ = s.lock.Close()
}

// path returns an unused path in the stage.
func (s *stage) path() string {
	s.used++
	return filepath.Join(s.dir, strconv.Itoa(s.used))
}

// put has the commit move something staged to target, in place of what is there.
func (s *stage) put(staged, target string) {
	s.add(step{Target: target, Staged: staged, Inode: inode(staged), Aside: s.path()})
}

// discard has the commit move target, if it exists, into the stage, which takes it
// along when it closes.
func (s *stage) discard(target string) {
	if exists(target) {
		s.add(step{Target: target, Aside: s.path()})
	}
}
