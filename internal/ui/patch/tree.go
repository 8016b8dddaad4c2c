package patch

import (
	"slices"
	"strings"
)

// A Node is a file of a diff or, if File is nil, a folder. One that only holds another folder is joined with it.
type Node struct {
	Name     string
	File     *File
	Children []Node
}

// Tree arranges files in their folders.
func Tree(files []File) []Node {
	sorted := slices.SortedFunc(slices.Values(files), func(a, b File) int { return inTreeOrder(a.Path, b.Path) })
	return below("", sorted)
}

// below returns what is in a folder, given all of its files in order. The folder ends with a slash, unless it is the top.
func below(folder string, files []File) (nodes []Node) {
	for len(files) > 0 {
		name, _, isFolder := strings.Cut(files[0].Path[len(folder):], "/")
		node, count := Node{Name: name, File: &files[0]}, 1
		if isFolder {
			inner := folder + name + "/"
			for count < len(files) && strings.HasPrefix(files[count].Path, inner) {
				count++
			}
			node = Node{Name: name, Children: below(inner, files[:count])}
			if only := node.Children[0]; len(node.Children) == 1 && only.File == nil {
				node = Node{Name: name + "/" + only.Name, Children: only.Children}
			}
		}
		nodes, files = append(nodes, node), files[count:]
	}
	return nodes
}

// inTreeOrder puts a folder's own folders before its files.
func inTreeOrder(a, b string) int {
	for {
		firstA, restA, isFolderA := strings.Cut(a, "/")
		firstB, restB, isFolderB := strings.Cut(b, "/")
		switch {
		case isFolderA && !isFolderB:
			return -1
		case isFolderB && !isFolderA:
			return 1
		case !isFolderA || firstA != firstB:
			return strings.Compare(firstA, firstB)
		}
		a, b = restA, restB
	}
}
