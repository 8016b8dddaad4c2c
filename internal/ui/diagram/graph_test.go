package diagram

import (
	"strings"
	"testing"
)

func TestABoxComesAfterAllThatPointToIt(t *testing.T) {
	g := &Graph{}
	core, api, web := g.Node("core"), g.Node("api"), g.Node("<web>")
	g.Link(api, web)
	g.Link(core, web)
	g.Link(core, api)
	svg := g.SVG()
	if core.x+core.w > api.x || api.x+api.w > web.x {
		t.Errorf("the boxes are at %v, %v and %v", core.x, api.x, web.x)
	}
	if strings.Count(svg, `class="edge"`) != 3 || !strings.Contains(svg, "&lt;web&gt;") {
		t.Error(svg)
	}
}
