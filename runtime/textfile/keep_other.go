//go:build !linux && !darwin

package textfile

import (
	"io/fs"
	"os"
)

func keepMetadata(*os.File, string, fs.FileInfo) {}
