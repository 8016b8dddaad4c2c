package learning

import (
	"strings"
	"testing"
)

func TestPromoteKeepsBlocksWhole(t *testing.T) {
	const first, second = "- Test with:\n```sh\nmake\n\nmake test\n```", "```sh\nmake\n```\n| a |\n|---|\n- Tabs\n  - always"
	practices := "## Testing Posture\n" + first + "\n\n## Code Style\n" + second + "\n## Other\n- Left out\n"
	once, written := Promote(Blank("Team"), practices)
	if !strings.Contains(once, "Posture\n"+first+"\n") || !strings.Contains(once, "Style\n"+second+"\n") || strings.Contains(once, "Left out") || len(written) != 2 {
		t.Errorf("wrote to %v:\n%s", written, once)
	}
	if twice, _ := Promote(once, practices); twice != once {
		t.Errorf("a second promotion gives:\n%s", twice)
	}
}
