"""What a user asks for, shared by the window and the command line.

- Reading a project's data: `samples`, `sample_roles`, `targets`, `cell_checks`, `distributions`
- Writing rules: `designing`, `check`, `rule_evidence`, `extract`, `accept_proposals`, `learn*`
- Training: `train`, `train_locks`, `evaluate`, `compare`, `exposure`
- Diagnosing: `diagnose`, `browse`, `briefing`, `walkthrough`, `report_review`
- Service: `priorities`, `cases`, `service_*`
- Redundant sensors: `monitoring`, `monitor_*`
"""
