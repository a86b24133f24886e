"""Goals: outcomes and reports, folded into the weights between pains, actions and concepts."""
