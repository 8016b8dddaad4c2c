package bus

import (
	"strings"

	"github.com/nats-io/nats-server/v2/server"
)

const (
	heartbeatSubject = "conductor.workers"
	rollCallSubject  = "conductor.rollcall"
	cancelSubject    = "conductor.cancel"
	// Conductors take their replies outside _INBOX, where workers cannot listen.
	conductorInbox = "_CONDUCTOR"
)

func subject(project, kind string, rest ...string) string {
	return strings.Join(append([]string{"conductor", project, kind}, rest...), ".")
}

func streamOf(project string) string { return "CONDUCTOR_" + project }

func bucketOf(project string) string { return "conductor-" + project }

// workerPermissions let a worker take delegations and return results, and nothing else.
func workerPermissions(project string) *server.Permissions {
	stream, blobs := streamOf(project), "OBJ_"+bucketOf(project)
	return &server.Permissions{
		Publish: &server.SubjectPermission{Allow: []string{
			heartbeatSubject,
			subject(project, "result", "*"),
			subject(project, "fetch", "*"),
			subject(project, "progress", "*"),
			"$JS.API.CONSUMER.INFO." + stream + ".*",
			"$JS.API.CONSUMER.MSG.NEXT." + stream + ".*",
			"$JS.ACK.>",
			"$O." + bucketOf(project) + ".>",
			"$JS.API.STREAM.INFO." + blobs,
			"$JS.API.STREAM.MSG.GET." + blobs,
			"$JS.API.STREAM.PURGE." + blobs,
			"$JS.API.CONSUMER.*." + blobs + ".>",
			"$JS.API.CONSUMER.MSG.NEXT." + blobs + ".*",
			"$JS.FC.>",
		}},
		Subscribe: &server.SubjectPermission{Allow: []string{"_INBOX.>", rollCallSubject, cancelSubject}},
	}
}
