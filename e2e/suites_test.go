package e2e

import (
	"flag"
	"path"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"testing"
)

var runsLong = flag.Bool("long", false, "run the long suites, in place of the other tests")

// longSuites are the tests that run only with -long, or when -run names them.
var longSuites = []func(*testing.T){
	// Real agent CLIs, against the mock model.
	TestACPAgentsGetTheRulesAndTheNamedServers,
	TestEachCLIGetsTheRulesAndTheNamedServers,
	TestAServerThatCannotStartIsNamed,
	TestEachCLIsOwnToolsReachTheRecord,
	TestHarnessConformance,
	TestClaudeTakesABugfixToItsEnd,
	TestMobsOfRealCLIs,
	TestInitFindsTheCLIs,
	TestClaudeCodeGetsOneGateForOneTurn,
	TestParallelAgentsLeaveALoginWorking,
	TestAFailedRefreshLeavesTheUsersLoginAsItWas,
	TestLoginsThatWorkInAShellWorkInAStep,
	TestDoctorSaysWhatALoginLacks,
	TestClaudeWithNoAWSCredentialsIsUnusable,
	TestRealCLIsWorkWithAListOfHosts,
	TestAnOutageInMidStepLosesNothing,
	TestErrorsOfRealCLIs,
	TestWhatAFailedStepHasUsedIsCounted,
	TestAnOutageThatLastsNeedsAPerson,
	TestASwarmFinishesOnItsFallback,
	TestTheCLIsOwnSandboxesKeepAnAgentIn,
	TestInitWithholdsTheTokensThatTheHarnessDoesNotNeed,
	// A browser.
	TestPageShowsAnArtifactAndRunsNothingOfIt,
	TestEveryDiagramOfTheSamplesIsDrawn,
	TestPageShowsASwarmAndItsDiffs,
	TestPageHasAChangeReviewed,
	TestAWholeJobByKeyboardAlone,
	TestPageSteers,
	TestPageSaysWhyTheWorkHasStopped,
	TestPageSearchesTheAuditAsItIsShown,
	TestTheDemoFollowsTheRuling,
	TestTheSwarmDemoOpensOnAGreenCheck,
	TestPageRefusesStrangersAndStaleTabs,
	TestPageSendsAllAnswers,
	TestPageKeepsWhatIsTyped,
	TestTwoClicksAreOneDecision,
	TestPageKeepsWordsForAStepThatEnds,
	TestPageSharesADraftBetweenTabs,
	// Gitea.
	TestFromATicketToAPullRequestAndBack,
	TestASwarmAcrossThreeRepositoriesEndsAsLinkedPullRequests,
	TestWorkAfterAMergeGetsAPullRequestOfItsOwn,
	TestLargeFilesArePushedToo,
	// Soaks.
	TestHistories,
	TestFaults,
	TestPowerLoss,
	TestEveryWriteToTheRecordCanFail,
	TestEveryScopeRunsToItsEnd,
}

// testsAtOnce is for each core, since a test spends most of its time waiting for other processes.
const testsAtOnce = 2

// chooseTests fills in the flags of `go test` that the command line has left open.
func chooseTests() error {
	var names []string
	for _, test := range longSuites {
		name := runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name()
		names = append(names, strings.TrimPrefix(path.Ext(name), "."))
	}
	long := "^(" + strings.Join(names, "|") + ")$"

	given := map[string]bool{}
	flag.Visit(func(f *flag.Flag) { given[f.Name] = true })
	if !given["test.parallel"] && !*runsLong {
		if err := flag.Set("test.parallel", strconv.Itoa(testsAtOnce*runtime.GOMAXPROCS(0))); err != nil {
			return err
		}
	}
	switch {
	case given["test.run"]:
		return nil
	case *runsLong:
		return flag.Set("test.run", long)
	case given["test.skip"]:
		long += "|" + flag.Lookup("test.skip").Value.String()
	}
	return flag.Set("test.skip", long)
}
