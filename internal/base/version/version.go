// Package version says which build this is.
package version

import "runtime/debug"

// release is set by the linker for a tagged build.
var release string

// String is the release, or else the version and commit that the Go toolchain recorded.
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "development build"
}
