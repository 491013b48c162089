"""Whether a picture is a fundus photograph that can be graded."""
