package shipping

import (
	"slices"

	"github.com/conductor/conductor/internal/base/lazy"
)

// longLived matches the names of the branches that work is cut from, and that pull requests go into.
var longLived = lazy.MustCompile(`(?i)^(main|master|trunk|dev|devel|develop|development|next|staging|(release|releases|stable|maint|maintenance|support)([/_-].*)?|v?\d+(\.(\d+|x))*|.*-stable)$`)

// IsLongLived reports whether a branch is named like one that pull requests go into.
func IsLongLived(branch string) bool { return longLived().MatchString(branch) }

// LikelyBases narrows the branches that are nearest to some work down to those that it may be meant for. More than one is a doubt.
func LikelyBases(nearest []string, byDefault string) []string {
	if len(nearest) == 0 || slices.Contains(nearest, byDefault) {
		return []string{byDefault}
	}
	if lasting := slices.DeleteFunc(slices.Clone(nearest), func(name string) bool { return !IsLongLived(name) }); len(lasting) > 0 {
		return lasting
	}
	return nearest
}
