package assert

func (*AlertResolves) judge(*inquiry) finding { return unsure("This check is not written yet.") }
func (*AlertSilent) judge(*inquiry) finding   { return unsure("This check is not written yet.") }
func (*Metric) judge(*inquiry) finding        { return unsure("This check is not written yet.") }
func (*Log) judge(*inquiry) finding           { return unsure("This check is not written yet.") }
func (*Command) judge(*inquiry) finding       { return unsure("This check is not written yet.") }
