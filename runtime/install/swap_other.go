//go:build !linux && !darwin

package install

import "errors"

func swap(_, _ string) error { return errors.ErrUnsupported }

func inode(string) uint64 { return 0 }
