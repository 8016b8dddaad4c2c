package launch

import (
	"context"

	"github.com/conductor/conductor/internal/agent/login"
)

// logins are an agent's parts in the user's login files.
type logins struct{ shares []*login.Share }

// join links the shared copy of each file that the user has into the agent's state folder.
func (l *logins) join(dir, state string, files []login.File) error {
	for _, file := range files {
		share, err := login.Join(dir, state, file)
		if err != nil {
			return unusable("the login in %s cannot be shared with agents: %v; make that file readable", file.Path, err)
		}
		if share != nil {
			l.shares = append(l.shares, share)
		}
	}
	return nil
}

// folders are those that the agent must be able to write, since a CLI may put a new file in the place of the copy.
func (l *logins) folders() (folders []string) {
	for _, share := range l.shares {
		folders = append(folders, share.Folder())
	}
	return folders
}

func (l *logins) variables() (env []string) {
	for _, share := range l.shares {
		if share.FolderVariable != "" {
			env = append(env, share.FolderVariable+"="+share.Folder())
		}
	}
	return env
}

func (l *logins) keep(ctx context.Context, begun <-chan struct{}) (stop func(), err error) {
	var stops []func()
	stop = func() {
		for _, stop := range stops {
			stop()
		}
	}
	for _, share := range l.shares {
		stopOne, err := share.Keep(ctx, begun)
		if err != nil {
			stop()
			return nil, err
		}
		stops = append(stops, stopOne)
	}
	return stop, nil
}

// version changes whenever one of the logins does. It is asked between turns, and so mends the links for the next.
func (l *logins) version() (version string) {
	for _, share := range l.shares {
		_ = share.Relink() // The version then stays as it was.
		version += share.Version()
	}
	return version
}

func (l *logins) leave() {
	for _, share := range l.shares {
		share.Leave()
	}
}
