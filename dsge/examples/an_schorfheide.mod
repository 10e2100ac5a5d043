// An and Schorfheide (2007): a three-equation New Keynesian model, with a choice of policy rule
//
// "Bayesian analysis of DSGE models", Econometric Reviews 26, 113-172.
// The central bank responds to output growth or, with -D growth_rule=false, to the output gap.
// The data are simulated, from values at which the posterior has two modes.

@#ifndef growth_rule
    @#define growth_rule = true
@#endif

var
    y    $y$             (long_name='Output')
    pie  $\pi$           (long_name='Inflation')
    R    $R$             (long_name='Nominal interest rate')
    g    $g$             (long_name='Government spending')
    z    $z$             (long_name='Growth of technology')
    YGR  $\mathrm{YGR}$  (long_name='Output growth, percent a quarter')
    INFL $\mathrm{INFL}$ (long_name='Inflation, percent a year')
    INT  $\mathrm{INT}$  (long_name='Interest rate, percent a year');

varexo
    e_R $\varepsilon_R$ (long_name='Monetary policy shock')
    e_g $\varepsilon_g$ (long_name='Spending shock')
    e_z $\varepsilon_z$ (long_name='Technology shock');

parameters
    tau     $\tau$     (long_name='Risk aversion')
    kappa   $\kappa$   (long_name='Slope of the Phillips curve')
    psi1    $\psi_1$   (long_name='Policy response to inflation')
    psi2    $\psi_2$   (long_name='Policy response to output')
    rho_R   $\rho_R$   (long_name='Interest rate smoothing')
    rho_g   $\rho_g$   (long_name='Persistence of spending')
    rho_z   $\rho_z$   (long_name='Persistence of technology growth')
    r_A     $r^A$      (long_name='Rate of time preference, percent a year')
    pi_A    $\pi^A$    (long_name='Inflation target, percent a year')
    gamma_Q $\gamma^Q$ (long_name='Trend growth, percent a quarter');

tau   = 2;    kappa = 0.15; psi1    = 1.5;  psi2 = 1;
rho_R = 0.6;  rho_g = 0.95; rho_z   = 0.65;
r_A   = 0.4;  pi_A  = 4;    gamma_Q = 0.5;

model(linear);
    # beta = 1/(1 + r_A/400);
    # gap = y - g;
    # growth = diff(y) + z;
@#if growth_rule
    # activity = growth;
@#else
    # activity = gap;
@#endif

    [name='Euler equation']
    gap = y(+1) - g(+1) - (R - pie(+1) - z(+1))/tau;
    [name='Phillips curve']
    pie = beta*pie(+1) + kappa*gap;
    [name='Policy rule']
    R = rho_R*R(-1) + (1 - rho_R)*(psi1*pie + psi2*activity) + e_R;

    g = rho_g*g(-1) + e_g;
    z = rho_z*z(-1) + e_z;

    // The model's variables are in percent.
    YGR  = gamma_Q + growth;
    INFL = pi_A + 4*pie;
    INT  = pi_A + r_A + 4*gamma_Q + 4*R;
end;

steady_state_model;
    YGR  = gamma_Q;
    INFL = pi_A;
    INT  = pi_A + r_A + 4*gamma_Q;
end;

shocks;
    var e_R; stderr 0.2;
    var e_g; stderr 0.8;
    var e_z; stderr 0.45;
end;

estimated_params;
    // name     shape          mean  sd
    tau,        gamma_pdf,     2,    0.5;
    kappa,      gamma_pdf,     0.2,  0.1;
    psi1,       gamma_pdf,     1.5,  0.25;
    psi2,       gamma_pdf,     0.5,  0.25;
    rho_R,      beta_pdf,      0.5,  0.2;
    rho_g,      beta_pdf,      0.8,  0.1;
    rho_z,      beta_pdf,      0.66, 0.15;
    r_A,        gamma_pdf,     0.5,  0.5;
    pi_A,       gamma_pdf,     7,    2;
    gamma_Q,    normal_pdf,    0.4,  0.2;
    stderr e_R, inv_gamma_pdf, 0.5,  0.26;
    stderr e_g, inv_gamma_pdf, 1.25, 0.65;
    stderr e_z, inv_gamma_pdf, 0.63, 0.33;
end;

varobs YGR INFL INT;

estimation(datafile='an_schorfheide_data.csv');
