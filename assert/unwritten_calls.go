package assert

func (*DeadlinePropagates) judge(*inquiry) finding { return unsure("This check is not written yet.") }
func (*Retries) judge(*inquiry) finding            { return unsure("This check is not written yet.") }
func (*NoDuplicateWrites) judge(*inquiry) finding  { return unsure("This check is not written yet.") }
func (*BulkheadHolds) judge(*inquiry) finding      { return unsure("This check is not written yet.") }
func (*Delivered) judge(*inquiry) finding          { return unsure("This check is not written yet.") }
