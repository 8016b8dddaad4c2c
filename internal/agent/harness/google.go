package harness

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/conductor/conductor/internal/agent/login"
	"github.com/conductor/conductor/internal/base/hosts"
)

// useVertex gives a plan the one file of Google's credentials, and no more of gcloud's folder.
// Without that file, a machine in Google's cloud may still have an identity of its own.
func (p *Plan) useVertex(c *Call, getenv func(string) string, region, url string) error {
	const variable = "GOOGLE_APPLICATION_CREDENTIALS"
	p.Keys = []string{"GOOGLE_API_KEY", "CLOUDSDK_AUTH_ACCESS_TOKEN"}
	p.Hosts = append(vertexHosts(region, url), hostsOf(nil, "oauth2.googleapis.com")...)
	gcloud := cmp.Or(getenv("CLOUDSDK_CONFIG"), filepath.Join(c.Home, ".config", "gcloud"))
	file := cmp.Or(getenv(variable), filepath.Join(gcloud, "application_default_credentials.json"))
	credentials, err := c.read(c.absolute(file, c.Project))
	switch {
	case err != nil:
		return err
	case login.IsGoogleUser(credentials):
		p.Payer = "Vertex, by " + file + ","
		p.GoogleUser = credentials
		p.unset(variable, "CLOUDSDK_CONFIG")
	case login.HasRefreshToken(credentials) && !c.Grants(file):
		return fmt.Errorf("%s holds a refresh token of a kind that cannot be kept from agents; use a service account's key, "+
			"run `gcloud auth application-default login`, or give it to them by adding it to sandbox.read", file)
	case credentials != nil:
		p.Payer = "Vertex, by " + file + ","
		p.replace(variable, p.give(c, "google.json", credentials))
	case getenv(variable) != "":
		return fmt.Errorf("%s names %s, which is missing; correct it, or run `gcloud auth application-default login`", variable, file)
	}
	return nil
}

func vertexHosts(region, url string) hosts.List {
	names := []string{"aiplatform.googleapis.com"}
	if region != "" && region != "global" {
		names = append(names, region+"-aiplatform.googleapis.com")
	}
	return hostsOf([]string{url}, names...)
}
