"""Reading photographs, and the working frame."""
