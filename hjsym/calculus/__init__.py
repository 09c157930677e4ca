"""The replica calculus: normal forms, derivatives, and the kernel that alone proves claims."""
