exec node "$XAGENT_TASK/../_shared/check.mjs"
