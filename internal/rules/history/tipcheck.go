package history

import "slices"

// gateMoves opens a gate, once the check has seen the code that it would land.
func (v *Visit) gateMoves(bolt string) []Move {
	if v.OwesCheck() {
		return v.checkTip()
	}
	if moves := v.movesAfterEdit(); moves != nil {
		return moves
	}
	return []Move{{Action: OpenGate, Bolt: bolt}}
}

// JobsAtGate returns what is due while a gate is open: an answer to the person, or else the check of code that has changed beneath it.
func (v *Visit) JobsAtGate() []Move {
	if jobs := v.Explanation(); jobs != nil || v.Gate == nil || !v.OwesCheck() {
		return jobs
	}
	return v.checkTip()
}

// OwesCheck reports whether the tip waits for approval, and the check has not run on exactly that tree.
func (v *Visit) OwesCheck() bool {
	waits := v.Unchecked || len(v.Pieces) > v.PiecesApproved || v.Policy.Relands && !v.Landing().Empty()
	return waits && v.Policy.Check != "" && v.TipCheck() == nil
}

// TipCheck is the result of the visit's check on the tip as it stands, or nil.
func (v *Visit) TipCheck() *Checked {
	for _, check := range []*Checked{v.mergeCheck, v.Baseline} {
		if check != nil && check.Tree == v.Tip && check.Command == v.Policy.Command() {
			return check
		}
	}
	return nil
}

// RedTogether reports whether the work fails the check together with what the working tree has gained without it. Such work does not land.
func (v *Visit) RedTogether() bool {
	check := v.TipCheck()
	return (v.metOthers || v.Policy.Relands) && v.Policy.Check != "" && check != nil && !check.Green
}

// HasMet reports whether the visit's trees have taken another intent's landing into account.
func (v *Visit) HasMet(landing Landing) bool {
	return slices.Contains(v.Met, landing.KeptAs) || slices.Contains(v.metSince, landing.KeptAs)
}

// EarlyCheck is the check of the existing code that has run beside the visit's work, or nil.
func (v *Visit) EarlyCheck() *Checked {
	if v.Policy.EarlyCheck == "" || v.Baseline == nil || v.Baseline.Tree != v.StartingTrees.Approved {
		return nil
	}
	return v.Baseline
}

func (v *Visit) checkTip() []Move {
	return []Move{{Action: RunBaseline, Actor: BaselineActor, Key: v.key("", BaselineActor, v.commitsTaken, v.baseline)}}
}
