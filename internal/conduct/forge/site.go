package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/cli/go-gh/v2/pkg/auth"
	"github.com/cli/go-gh/v2/pkg/ssh"

	"github.com/conductor/conductor/configs"
	"github.com/conductor/conductor/internal/base/lazy"
	"github.com/conductor/conductor/internal/base/next"
	"github.com/conductor/conductor/internal/base/refusal"
)

// scpLike is git's short form of an SSH address, "git@host:owner/name".
var scpLike = lazy.MustCompile(`^(?:[^@/]+@)?([^:/]+):(?:/?([^/].*))$`)

// split returns the address that a remote's forge is likely to have, which is empty for a folder, and the remote's path.
func split(remote string) (address, path string) {
	if match := scpLike().FindStringSubmatch(remote); match != nil {
		address = "https://" + sshHost(match[1])
		path = match[2]
	} else if parsed, err := url.Parse(remote); err == nil {
		path = parsed.Path
		if strings.HasPrefix(parsed.Scheme, "http") {
			address = parsed.Scheme + "://" + parsed.Host
		} else if parsed.Host != "" {
			address = "https://" + sshHost(parsed.Hostname())
		}
	}
	// These take SSH on the port of HTTPS.
	address = strings.NewReplacer("//ssh.github.com", "//github.com", "//altssh.gitlab.com", "//gitlab.com").Replace(address)
	return address, strings.TrimSuffix(strings.Trim(path, "/"), ".git")
}

var sshAliases = ssh.NewTranslator()

// sshHost is the host that a name stands for in the person's settings of SSH.
func sshHost(name string) string {
	if strings.HasPrefix(name, "-") { // It would be an option.
		return name
	}
	host := sshAliases.Translate(&url.URL{Scheme: "ssh", Host: name}).Host
	if strings.HasSuffix(host, "."+name) || strings.Contains(name, ".") && net.ParseIP(host) != nil {
		return name // That is only where the same forge takes SSH.
	}
	return host
}

// PathOf returns the path of another repository of the same forge, given its URL and the site's own as git has them. Otherwise it is "".
func (s Site) PathOf(other, own string) string {
	address, path := split(other)
	ownAddress, ownPath := split(own)
	inFolder, hasFolder := strings.CutPrefix(path, strings.TrimSuffix(ownPath, s.Path))
	if !hasFolder || address != ownAddress && (address == "" || !s.isAt(address)) || !strings.Contains(inFolder, "/") {
		return ""
	}
	return inFolder
}

// Address is that which the forge of a remote is likely to have.
func Address(remote string) string {
	address, _ := split(remote)
	return address
}

// Locate finds the forge of a remote, so far as the settings under a key do not say. The remote's URL comes as it is written,
// and then as git rewrites it.
func Locate(ctx context.Context, key string, settings configs.Forge, written, rewritten string) (Site, error) {
	address, path := split(written)
	if isAlias := !strings.ContainsAny(strings.TrimPrefix(address, "https://"), ".:"); isAlias {
		address, path = split(rewritten)
	}
	site := Site{Kind: settings.Kind, URL: cmp.Or(strings.TrimRight(settings.URL, "/"), address)}
	var silence error
	if site.URL != "" && site.Kind == "" {
		site.Kind = kindByName(site.host())
		if site.Kind == "" {
			site.Kind, silence = kindByAnswer(ctx, site.URL)
		}
	}
	parts := strings.Split(path, "/")
	if silence != nil && strings.HasPrefix(written, "http") { // Git itself goes there, so it is down. One of SSH may have no pages.
		return site, fmt.Errorf("the forge at %s cannot be reached: %w; try again later", site.URL, silence)
	}
	if site.Kind == "" || site.URL == "" || len(parts) < 2 {
		return site, refusal.New("the remote at %s is no forge that Conductor can tell; say which it is in %s, "+
			"under %s, as {kind: gitea, url: \"https://git.example.com\"}, or make the commits here with %s",
			cmp.Or(address, path), configs.FileName, key, next.Commit)
	}
	if site.Kind == GitLab && address != "" { // Only GitLab has groups within groups.
		pages, _ := url.Parse(site.URL) // The settings were checked.
		site.Path = strings.TrimPrefix(path, strings.TrimPrefix(pages.Path+"/", "/"))
		return site, nil
	}
	folder := parts[:len(parts)-2]
	site.Path = strings.Join(parts[len(folder):], "/")
	if settings.URL == "" && len(folder) > 0 {
		site.URL += "/" + strings.Join(folder, "/")
	}
	return site, nil
}

func (s Site) host() string {
	_, rest, _ := strings.Cut(s.URL, "://")
	host, _, _ := strings.Cut(rest, "/")
	return host
}

func kindByName(host string) string {
	if auth.IsTenancy(host) {
		return GitHub
	}
	first, _, _ := strings.Cut(host, ".")
	return map[string]string{"github": GitHub, "gitlab": GitLab, "gitea": Gitea, "forgejo": Gitea, "codeberg": Gitea}[first]
}

// kindByAnswer asks, with no token, for a path that only one kind of forge has.
func kindByAnswer(ctx context.Context, address string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	for _, sign := range [][2]string{{Gitea, "/api/v1/version"}, {GitLab, "/api/v4/version"}, {GitHub, "/api/v3/meta"}} {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address+sign[1], nil)
		if err != nil {
			return "", nil //nolint:nilerr // It is no address of a forge.
		}
		answer, err := http.DefaultClient.Do(request)
		if err != nil {
			return "", errors.Unwrap(err)
		}
		_ = answer.Body.Close()
		// One that wants a login first still knows the path.
		known := answer.StatusCode == http.StatusOK || answer.StatusCode == http.StatusUnauthorized || answer.StatusCode == http.StatusForbidden
		if known && strings.Contains(answer.Header.Get("Content-Type"), "json") {
			return sign[0], nil
		}
	}
	return "", nil
}

var numbered = lazy.MustCompile(`^/(.+?)(?:/-)?/(?:issues|work_items|pulls?|merge_requests)/(\d+)(?:/.*)?$`)

// Number reads how a person names a ticket or a pull request of the site: "7", "#7" or its address.
func (s Site) Number(named string) (int, error) {
	digits := strings.TrimLeft(strings.TrimSpace(named), "#!")
	if address, err := url.Parse(strings.TrimSpace(named)); err == nil && address.Host != "" {
		match := numbered().FindStringSubmatch(address.Path)
		if match == nil || !strings.EqualFold(address.Host+"/"+match[1], strings.SplitN(s.URL, "://", 2)[1]+"/"+s.Path) {
			return 0, refusal.Misuse("%s is not of this project's repository, %s/%s; work in a clone of its own, or set forge.remote in %s",
				address.Redacted(), s.URL, s.Path, configs.FileName)
		}
		digits = match[2]
	}
	number, err := strconv.Atoi(digits)
	if err != nil || number < 1 {
		return 0, refusal.Misuse("%q is neither a number nor an address on the forge; give one such as 7", named)
	}
	return number, nil
}

// IsTicket reports whether words are nothing but the address of a ticket.
func IsTicket(words string) bool {
	address, err := url.Parse(words)
	return err == nil && address.Host != "" && !strings.ContainsAny(words, " \n") && numbered().MatchString(address.Path) &&
		(strings.Contains(address.Path, "/issues/") || strings.Contains(address.Path, "/work_items/"))
}
