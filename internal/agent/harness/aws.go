package harness

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/ini.v1"
)

// awsProfile holds the keys of one profile, from both of AWS's files.
type awsProfile map[string]string

// useBedrock gives a plan the one profile of AWS's that it is set to use, and none of the others.
func (p *Plan) useBedrock(c *Call, getenv func(string) string, url string) error {
	p.Keys = []string{"AWS_BEARER_TOKEN_BEDROCK"}
	if getenv("AWS_BEARER_TOKEN_BEDROCK") == "" && getenv("AWS_PROFILE") == "" {
		p.Keys = []string{"AWS_{ACCESS_KEY_ID,SECRET_ACCESS_KEY,SESSION_TOKEN}", "AWS_CONTAINER_*"}
	}
	name := cmp.Or(getenv("AWS_PROFILE"), "default")
	var profile awsProfile
	var err error
	if hasKey := getenv("AWS_ACCESS_KEY_ID") != "" && getenv("AWS_PROFILE") == ""; hasKey || getenv("AWS_BEARER_TOKEN_BEDROCK") != "" {
		p.Payer = "Bedrock, by the key in your environment,"
	} else if profile, err = p.giveProfile(c, getenv, name); err != nil {
		return err
	}
	if token := cmp.Or(profile["web_identity_token_file"], getenv("AWS_WEB_IDENTITY_TOKEN_FILE")); token != "" {
		p.Read = append(p.Read, token)
		p.Payer = cmp.Or(p.Payer, "Bedrock, by a web identity,")
	}
	region := cmp.Or(getenv("AWS_REGION"), profile["region"], "us-east-1") + ".amazonaws.com"
	p.Hosts = hostsOf([]string{url}, "bedrock-runtime."+region, "bedrock."+region, "sts."+region)
	return nil
}

func (p *Plan) giveProfile(c *Call, getenv func(string) string, name string) (awsProfile, error) {
	profiles, err := readProfiles(c, getenv)
	profile := profiles[name]
	switch {
	case err != nil:
		return nil, err
	case profile == nil && getenv("AWS_PROFILE") != "":
		return nil, fmt.Errorf("AWS_PROFILE names %s, which ~/.aws does not define; correct it, or run `aws configure --profile %[1]s`", name)
	case profile == nil:
		return nil, nil // The machine may have a role of its own.
	}
	given := map[string]awsProfile{}
	if err := p.collectProfile(c, profiles, name, given); err != nil {
		return nil, err
	}
	config := ini.Empty()
	for _, name := range slices.Sorted(maps.Keys(given)) {
		section := config.Section("profile " + name)
		for key, value := range given[name] {
			section.Key(key).SetValue(value)
		}
	}
	var content bytes.Buffer
	if _, err := config.WriteTo(&content); err != nil {
		return nil, err
	}
	p.Payer = "Bedrock, by the profile " + name + ","
	p.replace("AWS_CONFIG_FILE", p.give(c, "aws/config", content.Bytes()))
	p.replace("AWS_SHARED_CREDENTIALS_FILE", p.give(c, "aws/credentials", nil))
	return profile, nil
}

// collectProfile adds a profile to those that are given. Where it can, it has the credentials fetched outside the sandbox.
// Otherwise a role comes with the profile that it is assumed from.
func (p *Plan) collectProfile(c *Call, profiles map[string]awsProfile, name string, given map[string]awsProfile) error {
	profile := profiles[name]
	signsOn := profile["sso_session"]+profile["sso_start_url"]+profile["login_session"] != ""
	aws, _ := exec.LookPath("aws") // Only some profiles need it.
	var command []string
	switch source := profile["source_profile"]; {
	case given[name] != nil || profile == nil:
		return nil
	case aws != "" && (signsOn || source != ""):
		command = []string{aws, "configure", "export-credentials", "--profile", name, "--format", "process"}
	case signsOn:
		return fmt.Errorf("the AWS profile %s signs on through a browser, and the program aws is not on PATH; "+
			"install it, or set AWS_BEARER_TOKEN_BEDROCK", name)
	case profile["credential_process"] != "" && profile["role_arn"] == "":
		command = []string{"/bin/sh", "-c", profile["credential_process"]}
	default:
		given[name] = profile
		return p.collectProfile(c, profiles, source, given)
	}
	secret := Secret{File: fmt.Sprintf("aws/fetched-%d", len(given)), Command: command, Source: "the AWS profile " + name}
	given[name] = awsProfile{"credential_process": p.fetch(c, secret)}
	if region := profile["region"]; region != "" {
		given[name]["region"] = region
	}
	return nil
}

func readProfiles(c *Call, getenv func(string) string) (map[string]awsProfile, error) {
	profiles := map[string]awsProfile{}
	for _, source := range [][2]string{{"AWS_CONFIG_FILE", "config"}, {"AWS_SHARED_CREDENTIALS_FILE", "credentials"}} {
		file := c.absolute(cmp.Or(getenv(source[0]), filepath.Join(c.Home, ".aws", source[1])), c.Project)
		data, err := c.read(file)
		if err != nil {
			return nil, err
		}
		parsed, err := ini.LoadSources(ini.LoadOptions{SpaceBeforeInlineComment: true, AllowNestedValues: true, PreserveSurroundedQuote: true}, data)
		if err != nil {
			return nil, fmt.Errorf("%s cannot be read as AWS's settings; correct it", file) // The parser's words would quote a secret.
		}
		for _, section := range parsed.Sections() {
			name := strings.TrimSpace(strings.TrimPrefix(section.Name(), "profile "))
			if profiles[name] == nil {
				profiles[name] = awsProfile{}
			}
			maps.Copy(profiles[name], section.KeysHash())
		}
	}
	return profiles, nil
}
