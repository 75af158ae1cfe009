# An invented study of blood pressure. Every relation is linear, with normal noise.
age: normal(mu_=55, sigma_=10)
exercise: normal(mu_=3, sigma_=1)
salt: normal(mu_=8, sigma_=2)
weight: normal(mu_=70 + 0.3age - 4exercise, sigma_=6)
pressure: normal(mu_=50 + 0.5age + 0.4weight + 2salt, sigma_=7)
stiffness: normal(mu_=0.05age + 0.04pressure, sigma_=0.8)
thirst: normal(mu_=0.5salt, sigma_=1)
