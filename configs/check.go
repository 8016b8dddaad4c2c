package configs

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/dustin/go-humanize"

	"github.com/conductor/conductor/internal/base/hosts"
	"github.com/conductor/conductor/internal/base/lazy"
	"github.com/conductor/conductor/internal/format/pull"
)

// checkEnums returns an error if a field of a struct of settings has none of the values that its schema tag lists.
// prefix is the struct's own key, with a closing dot.
func checkEnums(prefix string, settings any) error {
	for field, value := range reflect.ValueOf(settings).Fields() {
		list, isEnum := strings.CutPrefix(field.Tag.Get("jsonschema"), "enum=")
		if allowed := strings.Split(list, ",enum="); isEnum && !slices.Contains(allowed, value.String()) {
			return fmt.Errorf("%s%s is %q; use %s", prefix, strings.ToLower(field.Name), value.String(), strings.Join(allowed, " or "))
		}
	}
	return nil
}

func (s *Settings) checkValues() error {
	if err := cmp.Or(checkEnums("", *s), checkEnums("sandbox.", s.Sandbox)); err != nil {
		return err
	}
	if min(s.Timeout, s.Silence, s.Bus.Lease, cmp.Or(s.Patience, time.Hour)) < time.Millisecond {
		return errors.New("timeout, silence, patience and bus.lease need a time with its unit, such as 30m or 90s")
	}
	if min(s.Workers, s.Retries, s.Budget.Delegations, s.Budget.DailyDelegations) < 0 || min(s.Budget.USD, s.Budget.DailyUSD) < 0 {
		return errors.New("workers, retries and budget cannot be negative; use 0 or more")
	}
	if s.Bus.Replicas < 0 || s.Bus.Replicas > 5 {
		return fmt.Errorf("bus.replicas is %d; use 1 to 5, or leave it out", s.Bus.Replicas)
	}
	if err := cmp.Or(checkPatterns("protect or copy", slices.Concat(s.Protect, s.Copy)...), s.checkEvidence()); err != nil {
		return err
	}
	for name, h := range s.Harnesses {
		if len(h.Command) > 0 && len(h.ACP) > 0 {
			return errNoProgram(name)
		}
	}
	return errors.Join(s.checkForge(), s.checkPrices(), checkVariables("effects.env", s.Effects.Env), checkVariables("sandbox.env", s.Sandbox.Env),
		checkPaths(s.Effects.Paths, s.Sandbox.Read, s.Sandbox.Write), s.Sandbox.checkHosts(), s.Sandbox.Limits.check())
}

func checkPatterns(key string, patterns ...string) error {
	for _, pattern := range patterns {
		if strings.HasPrefix(pattern, "!") {
			return fmt.Errorf("%q in %s cannot make an exception; list only what is meant", pattern, key)
		}
		if !doublestar.ValidatePattern(pattern) || !filepath.IsLocal(pattern) {
			return fmt.Errorf("%q in %s is no pattern inside the project; write one such as \"acceptance/**\"", pattern, key)
		}
	}
	return nil
}

func (s *Settings) checkEvidence() error {
	for _, name := range slices.Sorted(maps.Keys(s.Sensors)) {
		if strings.ContainsFunc(name, unicode.IsSpace) {
			return fmt.Errorf("the sensor %q has a space in its name; use a hyphen", name)
		}
		if strings.TrimSpace(s.Sensors[name].Command) == "" {
			return fmt.Errorf("sensors.%s has no command; write one, such as {command: golangci-lint run}", name)
		}
		if err := checkPatterns("sensors."+name+".matches", cmp.Or(s.Sensors[name].Matches, "*")); err != nil {
			return err
		}
	}
	return cmp.Or(checkPatterns("tests.files", s.Tests.Files...), checkPatterns("tests.report", cmp.Or(s.Tests.Report, "*")))
}

func (s *Settings) checkForge() error {
	_, err := pull.Naming{Intent: "a", Slug: "b", Scope: "c", Issue: 1}.Branch(s.Branch)
	for folder, own := range s.Forges {
		err = cmp.Or(err, own.check("forges."+folder))
	}
	return cmp.Or(s.Forge.check("forge"), err)
}

func (f Forge) check(key string) error {
	if err := checkEnums(key+".", Forge{Kind: strings.ToLower(f.Kind)}); f.Kind != "" && err != nil {
		return err
	}
	if address, err := url.Parse(f.URL); f.URL != "" &&
		(err != nil || address.Host == "" || address.User != nil || !slices.Contains([]string{"http", "https"}, address.Scheme)) {
		return fmt.Errorf("%s.url must be the address of the forge's pages with no login in it, such as https://git.example.com", key)
	}
	return nil
}

func checkVariables(key string, globs []string) error {
	for _, glob := range globs {
		if strings.ContainsAny(glob, "$=;") || strings.HasPrefix(glob, "!") || !doublestar.ValidatePattern(glob) {
			return fmt.Errorf("%q in %s is no name of a variable; write one such as GH_TOKEN or \"AWS_*\"", strings.SplitAfter(glob, "=")[0], key)
		}
	}
	return nil
}

var variable = lazy.MustCompile(`\$\{?([A-Za-z_]\w*)`)

func checkPaths(lists ...[]string) error {
	for _, path := range slices.Concat(lists...) {
		if strings.HasPrefix(path, "~") && path != "~" && !strings.HasPrefix(path, "~/") {
			return fmt.Errorf("%q names another user's home; write the full path", path)
		}
		for _, match := range variable().FindAllStringSubmatch(path, -1) {
			if os.Getenv(match[1]) == "" {
				return fmt.Errorf("%q needs the variable %s, which is not set; set it, or write the full path", path, match[1])
			}
		}
	}
	return nil
}

func (s Sandbox) checkHosts() error {
	for _, item := range s.Network {
		if isSwitch(item) {
			return fmt.Errorf("sandbox.network has %q, but is either open or a list of hosts; [] allows only the harness's own", item)
		}
	}
	if _, err := hosts.ParseList(s.Network); err != nil {
		return fmt.Errorf("sandbox.network: %w", err)
	}
	if _, err := hosts.ParsePorts(s.Ports); err != nil {
		return fmt.Errorf("sandbox.ports: %w", err)
	}
	if s.TrustsStrangers() {
		return nil
	}
	if at := slices.IndexFunc(s.Strangers, isSwitch); at >= 0 {
		return fmt.Errorf("sandbox.strangers has %q, but is either open or a list of hosts; leave it out to keep their network closed", s.Strangers[at])
	}
	if _, err := hosts.ParseList(s.Strangers); err != nil {
		return fmt.Errorf("sandbox.strangers: %w", err)
	}
	return nil
}

// isSwitch reports whether an item of a list of hosts is meant for the whole list.
func isSwitch(item string) bool {
	return slices.Contains([]string{openNetwork, "closed", "true", "false", "on", "yes"}, strings.ToLower(item))
}

func (l Limits) check() error {
	const smallest = 1_000_000
	for _, limit := range [][2]string{{"memory", l.Memory}, {"disk", l.Disk}} {
		if bytes, err := humanize.ParseBytes(limit[1]); limit[1] != "" && (err != nil || bytes < smallest || bytes > math.MaxInt64) {
			return fmt.Errorf("sandbox.limits.%s is %q; write a size with its unit, such as 500MB or 8GB", limit[0], limit[1])
		}
	}
	const fewest = 64
	if l.Processes != 0 && l.Processes < fewest {
		return fmt.Errorf("sandbox.limits.processes is %d, and counts threads too; use %d or more", l.Processes, fewest)
	}
	return nil
}

func (s Sandbox) checkEnforceable() error {
	if s.Closed() && (s.Mode == SandboxOff || s.Kind == "landlock") {
		return errors.New("a list of hosts in sandbox.network needs namespaces or the sandbox runtime; " +
			"set sandbox.mode and sandbox.kind to auto in " + FileName + ", or the network to open")
	}
	return nil
}
