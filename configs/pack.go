package configs

import (
	"embed"
	"io/fs"
)

//go:embed pack
var packFiles embed.FS

// Pack returns the built-in lifecycle, laid out as a pack folder.
func Pack() fs.FS {
	folder, _ := fs.Sub(packFiles, "pack") // Fails only for an invalid name.
	return folder
}
