package e2e

import (
	"errors"
	"flag"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/conductor/conductor/internal/agent/harness"
	"github.com/conductor/conductor/internal/base/stamp"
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
	TestARealCLIGoesOnWithItsConversation,
	TestClaudeGoesOnOnceTheBudgetIsRaised,
	TestAnAgentWhoseTokenRunsOutIsResumed,
	// Each kind of sandbox, as root and as an ordinary user.
	TestSandboxConformance,
	// A browser.
	TestPageShowsAnArtifactAndRunsNothingOfIt,
	TestEveryDiagramOfTheSamplesIsDrawn,
	TestPageShowsASwarmAndItsDiffs,
	TestPageHasAChangeReviewed,
	TestAWholeJobByKeyboardAlone,
	TestPageSteers,
	TestPageSwitchesAnAttemptAndRewordsItsCommit,
	TestPageSaysWhyTheWorkHasStopped,
	TestPageSearchesTheAuditAsItIsShown,
	TestTheDemoFollowsTheRuling,
	TestTheSwarmDemoOpensOnAGreenCheck,
	TestPageRefusesStrangersAndStaleTabs,
	TestPageSendsAllAnswers,
	TestTheSignInGoesToNoOtherPort,
	TestPageKeepsWhatIsTyped,
	TestTwoClicksAreOneDecision,
	TestPageKeepsWordsForAStepThatEnds,
	TestPageSharesADraftBetweenTabs,
	TestPageShowsEachGateWholeAndLosesNoComment,
	TestPageReviewsAsAForgeDoes,
	TestADecisionSaysWhichBoltsItRedoes,
	TestFailedBoltsCanBeRetriedWhileOthersRun,
	TestStepsStayInSightWhenAnotherCannotLogIn,
	TestASwarmOfSixtyFitsAPhone,
	TestATranscriptReadsAsWordsAndHoldsStill,
	TestSteerShowsWhatAScopeWouldChange,
	// Gitea.
	TestFromATicketToAPullRequestAndBack,
	TestASwarmAcrossThreeRepositoriesEndsAsLinkedPullRequests,
	TestWorkAfterAMergeGetsAPullRequestOfItsOwn,
	TestLargeFilesArePushedToo,
	TestANightsTicketsBecomeDraftsThatTheForgeDecides,
	TestAPassOutlivesAKillAtEachCallToTheForge,
	TestTheScheduledWorkflowMakesItsPassOnGitea,
	// Three languages' own test runners.
	TestSloppyChangesAreNamedAtTheGate,
	TestProofsInThreeLanguages,
	TestTheRightAttemptWinsInEveryOrder,
	// Soaks.
	TestNoPlantedSecretIsLeftAnywhere,
	TestHistories,
	TestFaults,
	TestPowerLoss,
	TestEveryWriteToTheRecordCanFail,
	TestAContestWithAProofOutlivesAKillAtEveryWrite,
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
	return errors.Join(flag.Set("test.skip", long), hideAgentCLIs())
}

// hideAgentCLIs takes their folders off PATH, where they would only make each `doctor` slow.
func hideAgentCLIs() error {
	return os.Setenv("PATH", strings.Join(withoutAgentCLIs(filepath.SplitList(os.Getenv("PATH"))), string(filepath.ListSeparator)))
}

// withoutAgentCLIs keeps a folder that the tests need.
func withoutAgentCLIs(path []string) []string {
	return slices.DeleteFunc(path, func(dir string) bool {
		holds := func(program string) bool { return stamp.Of(filepath.Join(dir, program)).Exists() }
		holdsCLI := slices.ContainsFunc(harness.Known, func(cli *harness.CLI) bool { return holds(cli.Program) })
		return holdsCLI && !slices.ContainsFunc([]string{"sh", "git", "go", "node", "python3", "bwrap"}, holds)
	})
}
